"""`hm_envs.fit`: from recorded games to a player model's file."""

import os
from collections.abc import Sequence
from pathlib import Path

from hm_envs._files import check_output, write_file
from hm_envs._settings import unknown
from hm_envs.agents.partners.fitted import ModelFile
from hm_envs.engine.registry import named_game
from hm_envs.errors import SettingsError
from hm_envs.modelling.fitting import fit_model
from hm_envs.records.reading import Paths, histories, own_moves, same_name
from hm_envs.reporting.wording import counted


def fit(
    game: str,
    records: Paths | None = None,
    *,
    player: str | Sequence[str] | None = None,
    data: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
) -> ModelFile:
    """Fit a model of how people play, as `hm-envs fit` does. The result's `findings` say what it found.

    Args:
        game: Which game's.
        records: Files that the table exported, or zips or folders of them.
        player: One person's name, or several. By default, everyone's moves make one model.
        data: The database's folder. By default the usual one, unless there are `records`.
        out: Where to write the model. The file's name ends in `.json`, and is then an agent spec.
    """
    names = {same_name(name): name for name in ([player] if isinstance(player, str) else player or ())}
    asked = ", ".join(names[name] for name in sorted(names)) or None
    path = None if out is None else _checked(Path(out).expanduser(), named_game(game).name, asked)
    found = histories(game, records, data)
    people = {same_name(seat.name): seat.name for each in found for seat in each.setup.seats if not seat.agent}
    if not people:
        raise SettingsError(
            f"only AIs sat in {'that game' if len(found) == 1 else 'those games'}: there is no one to fit"
        )
    if strangers := sorted(names.keys() - people.keys()):
        raise SettingsError(unknown("player", names[strangers[0]], people.values()))
    chosen = names or people
    if not (games := [played for history in found if (played := own_moves(history, chosen))]):
        raise SettingsError(f"{counted(len(found), 'game')} held no move that was made without advice or a hint")
    model = fit_model(games, ", ".join(people[name] for name in sorted(names)) or None)
    if path:
        write_file(path, model.text())
    return model


def _checked(out: Path, game: str, player: str | None) -> Path:
    if out.suffix.lower() != ".json":
        raise SettingsError(f"{out} would not be read as a player model: end its name in .json")

    def is_own(path: Path) -> bool:
        earlier = ModelFile.load(path)
        return (earlier.game, same_name(earlier.player or "")) == (game, same_name(player or ""))

    check_output(out, f"a player model of {player or 'the group'} at {game}", is_own)
    return out
