"""Many solves or training runs at once: a designer's balance report, and a researcher's sweep."""
