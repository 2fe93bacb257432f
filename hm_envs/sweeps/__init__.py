"""Many training runs from one file, scored and compared."""
