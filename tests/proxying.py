"""nginx with TLS in front of a server, on loopback, with the settings of the manual's recipe."""

import re
import socket
import ssl
import subprocess
from contextlib import closing, contextmanager

import httpx
from browsing import PUBLIC_NAME
from serving import PATIENCE, Server, until
from support import ROOT

_AROUND = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    {recipe}
}}"""


class Proxy:
    def __init__(self, folder):
        self.folder = folder
        with closing(socket.create_server(("127.0.0.1", 0))) as free:
            self.port = free.getsockname()[1]
        self.origin = f"https://{PUBLIC_NAME}:{self.port}"
        self.url = f"{self.origin}/playtest"
        made = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
        names = ["-subj", f"/CN={PUBLIC_NAME}", "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run([*made.split(), *names], cwd=folder, check=True, capture_output=True)

    def lead_to(self, server):
        recipe = re.search(r"(?s)```nginx\n(.*?)```", (ROOT / "docs/playtests.md").read_text(encoding="utf-8"))[1]
        for theirs, ours in {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "games.example.org": PUBLIC_NAME,
            "/etc/ssl/playtest": str(self.folder),
            ":8765": f":{server.port}",
        }.items():
            assert theirs in recipe
            recipe = recipe.replace(theirs, ours)
        (self.folder / "nginx.conf").write_text(_AROUND.format(recipe=recipe))
        self.start()

    def client(self, address="127.0.0.1"):
        """It checks the certificate, and comes from that loopback address."""
        trust = ssl.create_default_context(cafile=self.folder / "cert.pem")
        transport = httpx.HTTPTransport(verify=trust, local_address=address)
        return httpx.Client(base_url=f"https://127.0.0.1:{self.port}/playtest", transport=transport, timeout=PATIENCE)

    def start(self):
        (pid := self.folder / "nginx.pid").unlink(missing_ok=True)
        self.process = subprocess.Popen(["nginx", "-p", self.folder, "-c", "nginx.conf", "-e", "nginx.log"])
        until(lambda: pid.exists() or self.process.poll() is not None)  # it is written once the port is open
        assert self.process.poll() is None, (self.folder / "nginx.log").read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def behind_proxy(folder, first=""):
    proxy = Proxy(folder)
    with Server(folder / "data", "--public-url", proxy.url, first=first) as server:
        proxy.lead_to(server)
        try:
            yield proxy, server
        finally:
            proxy.kill()
