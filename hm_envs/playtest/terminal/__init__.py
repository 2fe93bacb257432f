"""The table in a terminal: plain lines in and out, so that it also suits a screen reader or a pipe."""
