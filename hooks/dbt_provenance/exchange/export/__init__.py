"""The graph in other systems' formats. Each module turns an `Inventory` into text or files."""
