"""How much a table takes. docs/playtests.md states these."""

NAME_LETTERS = 40
NOTE_LETTERS = 1000
NOTES = 100  # a game's notes and ratings
CORRECTIONS = 20
ADVICE = 25  # the objections of one AI
EVENTS = 2000
ASIDES = 1000  # events that don't move the game on, so that the rest always leaves room to finish it
RECORD_BYTES = 2 << 20
ZIP_BYTES, UNZIPPED_BYTES, ZIP_RECORDS = 32 << 20, 256 << 20, 20_000
BREAK_SECONDS = 600  # a longer silence is a break, and counts as neither thinking nor playing
SOLVE_SECONDS = 90
CHECK_SECONDS = 5  # for finding out, before a game starts, that its rules can't be won
REMEMBERED_GAMES = 12  # the latest, since each may need a solve of its own
