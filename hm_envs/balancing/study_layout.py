"""The close look at one set of rules, section by section."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from hm_envs.balancing.data import (
    AblationRow,
    DealRow,
    Measures,
    SampledEndings,
    SlipsRow,
    StudyData,
    VariantRow,
    finish_when_won,
)
from hm_envs.balancing.players import SKILLS, TYPICAL, title_of
from hm_envs.engine.game import Game
from hm_envs.reporting.blocks import Bars, Block, Cell, Dot, DotChart, Grid, More, Note, Section
from hm_envs.reporting.wording import counted, decimal, percent, signed

_KINDS = {
    "matters": "The choice matters",
    "no_difference": "Any move will do",
    "forced": "Only one legal move",
    "already_lost": "Already lost",
}
_STRANDS = "* This can leave a table with no legal move, which counts as a loss."
_EXTREMES, _FEW_FINISHES = 3, 8


def endings_chart(game: Game, tables: Mapping[str, SampledEndings]) -> Bars:
    """`tables` is by title."""

    def shares(by_table: list[dict[str, float]], label: str) -> dict[str, list[float]]:
        moments = sorted({int(when) for own in by_table for when in own})
        return {f"{label} {when}": [own.get(str(when), 0) for own in by_table] for when in moments}

    won = shares([own["wins_at"] for own in tables.values()], f"Won, {game.finish_unit}")
    lost = shares([own["losses_at"] for own in tables.values()], f"Lost, {game.turn_unit}")
    return Bars("Share of games", list(tables), won, lost)


class StudyLayout:
    def __init__(self, game: Game, own: VariantRow, figures: StudyData) -> None:
        self.game, self.own, self.figures = game, own, figures
        # The designer's own tables have a section to themselves.
        self.wins = {spec: wins for spec, wins in own["win_probability"].items() if title_of(spec, game) != spec}
        self.endings = figures["tables"]
        self.slips = {"roles": figures["roles"], "seats": figures["seats"], "turns": figures["turns"]}
        self.titles = {spec: title_of(spec, game) for spec in self.wins}
        self.styles = sorted((spec for spec in self.wins if spec not in SKILLS), key=lambda spec: -self.wins[spec])
        self.deals = sorted(figures["deals"], key=lambda deal: deal["win_probability"][TYPICAL])

    def summary(self) -> list[Section]:
        sections = [Section("In short", [Note(text) for text in self._headlines()])]
        if self.own["winnable"]:
            sections.append(Section("Who wins", [self._win_grid(SKILLS)]))
            sections.append(Section("What each part adds", self._parts()))
        return sections

    def page(self) -> list[Section]:
        first = Section("In short", [Note(text) for text in self._headlines()])
        if not self.own["winnable"]:
            return [first, self._endings(), self._ablations(), self._mixes()]
        later = (self._deals(), self._ablations(), self._roles(), self._decisions(), self._mixes())
        return [first, self._who_wins(), self._endings(), *later]

    def _headlines(self) -> Iterator[str]:
        if not self.own["winnable"]:
            return
        if self.styles:
            worst, best = (percent(self.wins[spec]) for spec in (self.styles[-1], self.styles[0]))
            if len(self.styles) > 1:
                yield f"Tables that play by a rule of thumb win from {worst} to {best}."
            else:
                yield f"The table that plays by a rule of thumb wins {best}."
        if len(self.deals) > 1:
            effect = self.figures["deal_effect"][TYPICAL]
            low, high = percent(effect["hardest"]), percent(effect["easiest"])
            yield f"Over the {len(self.deals)} deals, the table that slips wins from {low} to {high}."
        kind, noun = ("roles", "role") if len(self.figures["roles"]) > 1 else ("turns", self.game.turn_unit)
        key = min(self.slips[kind], key=lambda row: row["win_probability"][TYPICAL])
        name, wins = self._group(kind, key), percent(key["win_probability"][TYPICAL])
        if wins != percent(self.wins["perfect"]):
            yield f"The {noun} where slips cost most is {name}: slipping there alone, a table wins {wins}."
        endings = self.endings[TYPICAL]
        kinds = endings["decisions"]
        yield (
            f"The table that slips makes {endings['moves']:.1f} decisions a game: {kinds['matters']:.1f} matter, "
            f"{kinds['no_difference']:.1f} make no difference, {kinds['forced']:.1f} are forced, and "
            f"{kinds['already_lost']:.1f} come too late."
        )
        if endings["moves_after_lost"] is not None:
            yield f"When it loses, it plays {endings['moves_after_lost']:.1f} moves after its last chance has gone."

    def _group(self, kind: str, row: SlipsRow) -> str:
        if kind == "roles":
            return str(row["name"]).title()
        return f"Seat {int(row['name']) + 1}" if kind == "seats" else f"{self.game.turn_unit.title()} {row['name']}"

    def _win_grid(self, specs: Sequence[str]) -> Grid:
        def line(spec: str) -> list[str | Cell]:
            endings, habit = self.endings[spec], self.game.styles.get(spec.removeprefix("style:"), "")
            lengths = [decimal(endings["finish_when_won"], 2), decimal(endings["moves"])]
            return [self.titles[spec], Cell.chance(self.wins[spec]), *lengths, habit]

        columns = ("Table", ">Wins", f">Winning {self.game.finish_unit}", ">Moves a game", "Habit")
        return Grid(columns, list(map(line, specs)))

    def _who_wins(self) -> Section:
        explanation = (
            "Each table has one kind of player in every seat, so the number of players changes nothing here. One that "
            "slips plays perfectly, except that some of its moves are drawn at random. "
            + "The others follow a rule of thumb. " * bool(self.styles)
            + f"The winning {self.game.finish_unit} is the average over the games that a table wins."
        )
        return Section("Who wins", [self._win_grid(SKILLS), self._win_grid(self.styles)], explanation)

    def _endings(self) -> Section:
        specs = [*SKILLS, *self.styles]
        chart = endings_chart(self.game, {self.titles[spec]: self.endings[spec] for spec in specs})
        lost = chart.bad
        rows: list[list[str | Cell]] = [
            [
                self.titles[spec],
                *(percent(shares[i]) for shares in lost.values()),
                percent((endings := self.endings[spec])["progress_when_lost"], 0),
                decimal(endings["moves_after_lost"]),
            ]
            for i, spec in enumerate(specs)
        ]
        columns = (
            "Table",
            *(f">{name}" for name in lost),
            ">Progress when it loses",
            ">Moves after the last chance",
        )
        explanation = (
            "When each table wins, and which deadline it misses. The last column is how long a losing table plays on "
            "after no play and no luck could win any more."
        )
        return Section("How games end", [chart, Grid(columns, rows)], explanation)

    def _deals(self) -> Section:
        if len(self.deals) == 1:
            return Section("The deal", [])
        effects, unit = self.figures["deal_effect"], self.game.finish_unit
        spread: list[list[str | Cell]] = [
            [
                self.titles[spec],
                Cell.chance(each["hardest"]),
                Cell.chance(each["easiest"]),
                percent(each["explained"] and round(each["explained"], 3), 1),
            ]
            for spec, each in effects.items()
        ]
        blocks: list[Block] = [Grid(("Table", ">Hardest deal", ">Easiest deal", ">Outcome due to the deal"), spread)]
        finishes = Counter(round(deal["expected_finish"], 6) for deal in self.deals)
        settled = all(round(deal["win_probability"]["perfect"], 9).is_integer() for deal in self.deals)
        if settled and len(finishes) <= _FEW_FINISHES and all(finish.is_integer() for finish in finishes):
            told = (
                f"{'no win' if finish > self.game.deadline else counted(int(finish), unit)} in {counted(count, 'deal')}"
                for finish, count in sorted(finishes.items())
            )
            blocks.append(Note(f"The shortest win takes {', '.join(told)}."))
        blocks += [
            self._deal_grid("Hardest deals", self.deals[:_EXTREMES]),
            self._deal_grid("Easiest deals", self.deals[: -_EXTREMES - 1 : -1]),
            More(f"All {len(self.deals)} deals", [self._deal_grid("Deal", self.deals)]),
        ]
        explanation = (
            "The last column is how much of the difference between winning and losing is settled by the deal. The rest "
            "comes from the table's slips and from any later draws. Deals are ranked for the table that slips 1 in 4."
        )
        return Section("The deal", blocks, explanation)

    def _deal_grid(self, title: str, deals: Sequence[DealRow]) -> Grid:
        specs = ("perfect", TYPICAL, "random")
        rows: list[list[str | Cell]] = [
            [
                deal["deal"],
                *(Cell.chance(deal["win_probability"][spec]) for spec in specs),
                decimal(finish_when_won(deal, self.game.deadline), 2),
            ]
            for deal in deals
        ]
        return Grid((title, *(f">{self.titles[spec]}" for spec in specs), self._finish_title), rows)

    @property
    def _finish_title(self) -> str:
        return f">Perfect wins in {self.game.finish_unit}"

    def _ablation_grid(self) -> Grid:
        def line(ablation: AblationRow) -> list[str | Cell]:
            wins, before = ablation["win_probability"], ablation["before"]
            now, was = ablation["finish_when_won"], finish_when_won(before, self.game.deadline)
            later = signed(now - was, 2) if now and was else ""
            return [
                ablation["name"] + " *" * ablation["strands"],
                Cell.chance(wins["perfect"]),
                Cell.chance(wins[TYPICAL], signed(100 * (wins[TYPICAL] - before["win_probability"][TYPICAL]), 1)),
                Cell(decimal(now, 2), later) if wins["perfect"] else "can't be won",
                f"{ablation['deals_with_another_finish']} of {ablation['deals_compared']}"
                if ablation["deals_compared"]
                else "",
            ]

        whole = AblationRow(
            name="The whole game",
            win_probability=self.own["win_probability"],
            expected_finish=self.own["expected_finish"],
            finish_when_won=self.own["finish_when_won"],
            before=self.own,
            deals_compared=None,
            deals_with_another_finish=None,
            strands=False,
        )
        columns = ("", ">Perfect", f">{self.titles[TYPICAL]}", self._finish_title, ">Deals where that changes")
        return Grid(columns, [line(whole), *map(line, self.figures["parts"])])

    def _parts(self) -> list[Block]:
        strands = any(ablation["strands"] for ablation in self.figures["parts"])
        return [self._ablation_grid(), *[Note(_STRANDS)] * strands]

    def _ablations(self) -> Section:
        explanation = (
            "The game solved again with one part taken out: how often two tables then win, and when perfect play wins, "
            "on average over its wins. The small figures are the changes."
        )
        return Section("What each part adds", self._parts(), explanation)

    def _roles(self) -> Section:
        kinds = [kind for kind in ("roles", "seats", "turns") if len(self.slips[kind]) > 1]
        rows = [(self._group(kind, row), row["win_probability"]) for kind in kinds for row in self.slips[kind]]
        names = {TYPICAL: "Slipping 1 in 4 there", "random": "At random there"}
        series = {name: [Dot("", label, wins[spec]) for label, wins in rows] for spec, name in names.items()}
        grid = Grid(
            ("", *(f">{name}" for name in names.values())),
            [[label, *map(Cell.chance, wins.values())] for label, wins in rows],
        )
        explanation = (
            "How often a table wins if only these decisions are fallible, and all the others perfect. The further "
            "left, the more they matter."
        )
        blocks: list[Block] = [DotChart("Games won", series), More("The figures", [grid])]
        return Section("Whose decisions matter, and when", blocks * bool(rows), explanation)

    def _decisions(self) -> Section:
        typical = self.endings[TYPICAL]
        by_role = typical["decisions_by_role"] if len(typical["decisions_by_role"]) > 1 else {}
        groups = {
            "Table": {self.titles[spec]: self.endings[spec]["decisions"] for spec in SKILLS},
            f"{self.titles[TYPICAL]}, as": {role.title(): met for role, met in by_role.items()}
            | {f"Seat {seat}": met for seat, met in enumerate(typical["decisions_by_seat"], 1)},
        }
        grids = [
            Grid(
                (title, *(f">{name}" for name in _KINDS.values())),
                [[name, *(decimal(met[kind]) for kind in _KINDS)] for name, met in rows.items()],
            )
            for title, rows in groups.items()
        ]
        explanation = (
            "Decisions in an average game. A choice matters if some legal move would lower the chance to win, were "
            "play perfect afterwards. Where any move will do, one may still leave more room for later slips."
        )
        return Section("Real choices", grids, explanation)

    def _mixes(self) -> Section:
        if not self.figures["mixes"]:
            return Section("Other deck mixes", [])
        assumed = Measures(
            win_probability=self.own["win_probability"],
            expected_finish=self.own["expected_finish"],
            without=self.figures["without"],
            roles=self.figures["roles"],
        )
        mixes: dict[str, Measures] = {"The assumed mix": assumed, **{mix["name"]: mix for mix in self.figures["mixes"]}}
        roles = [str(row["name"]) for row in self.figures["roles"]]

        def at_random(mix: Measures, role: str) -> Cell:
            return Cell.chance(
                next((row["win_probability"]["random"] for row in mix["roles"] if row["name"] == role), 0)
            )

        blocks = [
            Grid(
                ("Games won", *(f">{self.titles[spec]}" for spec in SKILLS)),
                [
                    [name, *(Cell.chance(mix["win_probability"][spec]) for spec in SKILLS)]
                    for name, mix in mixes.items()
                ],
            ),
            Grid(
                (
                    "By a perfect table",
                    *(f">{name}" for name in self.figures["without"]),
                    *(f">{role.title()} at random" for role in roles),
                ),
                [
                    [name, *map(Cell.chance, mix["without"].values()), *(at_random(mix, role) for role in roles)]
                    for name, mix in mixes.items()
                ],
            ),
        ]
        explanation = (
            f"{self.game.caveat} Each row changes one deck. What holds in every row doesn't rest on our assumption."
        )
        return Section("Other deck mixes", blocks, explanation)
