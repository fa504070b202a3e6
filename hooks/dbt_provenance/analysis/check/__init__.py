"""`check`: rules about the graph and the live warehouse, for CI and after a deployment."""
