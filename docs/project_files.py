"""An MkDocs hook. The manual links to examples outside docs/, and this gives each of them a page in the site."""

import posixpath
import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parents[1]
LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")
SHOWN = (".md", ".py", ".toml", ".txt")
origins = {}  # of each page: its path in the project


def target(link, origin):
    return posixpath.normpath(posixpath.join(posixpath.dirname(origin), link))


def page_of(path):
    return path.removeprefix("docs/") if path.startswith("docs/") else f"project/{path.replace('.', '_')}.md"


def text_of(path):
    if (source := ROOT / path).is_dir():
        entries = sorted(entry for entry in source.iterdir() if entry.name[0] not in "._")
        lines = [f"- [{e.name}]({source.name}/{e.name})" if e.suffix in SHOWN else f"- {e.name}" for e in entries]
        return "\n".join([f"# {path}/", "", *lines])
    text = source.read_text(encoding="utf-8")
    return text if source.suffix == ".md" else f"# {path}\n\n````{source.suffix[1:]}\n{text}\n````"


def on_files(files, config):
    origins.clear()
    origins.update({file.src_uri: f"docs/{file.src_uri}" for file in files.documentation_pages()})
    waiting = list(origins.values())
    while waiting:
        origin = waiting.pop()
        for path in (target(link, origin) for link in LINK.findall(text_of(origin))):
            if not path.startswith("docs/") and page_of(path) not in origins and (ROOT / path).exists():
                origins[page_of(path)] = path
                files.append(File.generated(config, page_of(path), content=text_of(path)))
                waiting.append(path)


def on_page_markdown(markdown, page, **_):
    here = page.file.src_uri

    def moved(link):
        path = page_of(target(link[0], origins[here]))
        return posixpath.relpath(path, posixpath.dirname(here) or ".") if path in origins else link[0]

    return LINK.sub(moved, markdown)
