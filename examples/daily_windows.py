import hm_envs


class DailyWindows(hm_envs.BridgeToLanka):
    """The work windows lie face down, and one is turned up at the start of each day."""

    defaults = {"new_windows": {"face_down": {}}}
    draws = ()

    def layout(self):
        return super().layout() | {"unseen": hm_envs.Deck(quarry=1, grove=1, carrying=1, measuring=1, open_road=1)}

    def set_up(self, position):
        super().set_up(position)
        position.windows = ["face_down"] * 5

    def chances(self, position):
        return position.unseen

    def play(self, position, move):
        if position.phase > 0:
            return super().play(position, move)
        position.windows[0] = move

    def start_day(self, position):
        position.turn, position.phase = position.turn + 1, 0
