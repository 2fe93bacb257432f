"""What a solve will hold at its peak, known before it gets there."""

from hm_envs.errors import TooLargeError

# Bytes, fitted from above to the peak resident size of solves with few and with nearly all positions winnable.
_POSITION, _EDGE, _WINNABLE = 48, 6, 80
_FRESH_EDGE = 4  # more, while an edge still holds its child's key instead of a number
_MOST_POSITIONS = (1 << 31) - 1


def fits(limit: float, positions: int, edges: float, *, fresh_edges: float = 0, winnable: int | None = None) -> bool:
    """`limit` is in GiB. Until the count of winnable positions is known, it is taken to be a fifth of them."""
    winnable = positions // 5 if winnable is None else winnable
    needed = positions * _POSITION + edges * _EDGE + fresh_edges * _FRESH_EDGE + winnable * _WINNABLE
    return needed <= limit * (1 << 30) and positions <= _MOST_POSITIONS


def refusal(limit: float, reason: str) -> TooLargeError:
    return TooLargeError(
        f"these rules are too large to solve in {limit:g} GiB: {reason}. "
        "Choose smaller rules, or raise the limit with HM_ENVS_MEMORY"
    )
