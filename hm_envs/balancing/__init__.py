"""A designer's reports: how one set of rules plays, and how variants compare."""
