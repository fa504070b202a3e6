"""Datasets, columns, edges and runs as plain typed values, with walks over them. No I/O."""
