"""File formats. Each reader turns the content of a file into a `RawTable`."""
