"""The sections of a benchmark's report, each made from its `Findings`. `document.py` puts them in order."""
