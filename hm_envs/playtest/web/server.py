"""Running the table's server until Ctrl-C."""

import gc
import io
import os
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import segno
import uvicorn

from hm_envs._machine import cores, threads
from hm_envs.engine.game import Game
from hm_envs.errors import HmEnvsError
from hm_envs.playtest import view
from hm_envs.playtest.catalog import AgentCatalog, playable_games
from hm_envs.playtest.store import GameStore
from hm_envs.playtest.web.app import make_app
from hm_envs.playtest.web.keys import HOST
from hm_envs.playtest.web.network import LOOPBACK, listen
from hm_envs.playtest.web.public_url import PublicUrl
from hm_envs.playtest.web.site import Site
from hm_envs.reporting.wording import plain

CONNECTIONS = 4000


class _Server(uvicorn.Server):
    def __init__(self, site: Site) -> None:
        self.site = site
        config = uvicorn.Config(
            make_app(site),
            log_level="error",
            access_log=False,
            lifespan="off",
            ws="none",
            # Only the host's own proxy may say where a request is from, or one could claim another's rate limit.
            proxy_headers=site.public is not None,
            forwarded_allow_ips=LOOPBACK,
            server_header=False,
            limit_concurrency=CONNECTIONS,
            timeout_keep_alive=30,
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.site.rooms.close()  # or it would wait for every page that is waiting for news
        await super().shutdown(sockets)


def serve(
    port: int,
    folder: Path | None,
    lan_address: str | None,
    public: PublicUrl | None,
    agents: list[str],
    pace: float,
    offered: Game | None,
    revoke_links: bool,
    confirm: Callable[[AgentCatalog], None],
) -> None:
    """`confirm` raises unless the host agrees to pay for the AIs on offer."""
    with ExitStack() as stack:
        listeners = [stack.enter_context(listen(LOOPBACK, port))]
        port = listeners[0].getsockname()[1]
        if lan_address not in (None, LOOPBACK):
            listeners.append(stack.enter_context(listen(str(lan_address), port)))
        store = stack.enter_context(GameStore(folder, agents))
        confirm(store.catalog)
        site = Site(
            store,
            pace,
            f"http://{LOOPBACK}:{port}",
            public or (lan_address and f"http://{lan_address}:{port}"),
            offered,
        )
        if revoke_links:
            site.keys.revoke(HOST)
            print("Every earlier link is revoked.", file=sys.stderr)
        print("Getting the games ready...", file=sys.stderr, flush=True)
        _warm_up()
        gc.freeze()  # or every full collection would stop all tables for a tenth of a second, to look through Numba
        # A solve's thread would keep the interpreter for 5 ms at a time, and a move needs it a dozen times.
        sys.setswitchinterval(0.0005)
        # Solves leave a core for the moves.
        os.environ.setdefault("OMP_NUM_THREADS", str(max(1, min(threads(), cores() - 1))))
        _allow_files(CONNECTIONS + 100)
        print(_welcome(site), flush=True)
        with suppress(KeyboardInterrupt):
            _Server(site).run(listeners)


def _allow_files(count: int) -> None:
    """Each connection is an open file, of which a process may have as few as 256 unless it asks."""
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= allowed < count:
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(count, most) if most >= 0 else count, most))


def _warm_up() -> None:
    """Load or compile the rules now, since a move that had to would wait behind the solver's compiler."""
    games, problems = playable_games()
    for game in games:
        try:
            state = game.initial_state()
            while state.outcome is None:
                state.apply(next(iter(state.legal_moves() or state.chance_outcomes())))
                state.observation()
                if state.seat is not None:
                    view.board(state)
                    view.choices(state)
        except HmEnvsError as error:  # another package's rules
            problems.append(str(error))
    for problem in problems:
        print(plain(f"warning: {problem}"), file=sys.stderr)


def _welcome(site: Site) -> str:
    lines = ["Open the playtest table:", "", f"  {site.host_link(site.local_origin)}", ""]
    if site.shared_url:
        link, way = site.host_link(site.shared_url), "on your own phone, on the same network"
        if site.public:
            way = f"from anywhere, once your proxy or tunnel leads {site.public} to {site.local_origin}"
        lines += [f"Or {way}:", "", f"  {link}", "", _qr_code(link)]
    else:
        lines.append("Only this computer can reach it. For other devices, start with --lan or --public-url.")
    lines.append("The link is the host's: keep it to yourself. Players get theirs from the table's page.")
    return "\n".join([*lines, f"Games are saved in {site.store.database.path.parent}. Ctrl-C stops the server."])


def _qr_code(url: str) -> str:
    code, text = segno.make_qr(url), io.StringIO()
    try:
        "\u2580\u2584\u2588".encode(sys.stdout.encoding)
    except UnicodeEncodeError:
        code.terminal(text, border=2)
        return text.getvalue()
    code.terminal(text, border=2, compact=True)
    # White on black whatever the terminal's own colours, since some cameras can't read the negative.
    start, end = ("\x1b[97;40m", "\x1b[0m") if sys.stdout.isatty() else ("", "")
    return "".join(f"  {start}{line}{end}\n" for line in text.getvalue().splitlines())
