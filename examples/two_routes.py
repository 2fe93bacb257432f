import hm_envs


class TwoRoutes(hm_envs.HealingMountain):
    """Before the deal, the lead chooses a route. The pass is one edge shorter, but each of its edges costs 1 more."""

    phases = ("route", *hm_envs.HealingMountain.phases)
    owners = hm_envs.HealingMountain.owners | {"route": "route"}

    @property
    def moves(self):
        return [*super().moves, "route coast", "route pass"]

    def layout(self):
        return super().layout() | {"route": hm_envs.Choice(None, "coast", "pass")}

    def distance(self, position):
        return super().distance(position) - (position.route == "pass")

    def edge_cost(self, position):
        return super().edge_cost(position) + (position.route == "pass")

    def play(self, position, move):
        if position.phase != "route":
            return super().play(position, move)
        position.route, position.phase = move.split()[1], "deal hand"
        position.edges_left = self.distance(position)
