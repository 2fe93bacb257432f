"""The engine that runs any rulebook: its tables, the kernels that read them, and `Game` and `State`."""
