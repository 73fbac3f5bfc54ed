"""How results are shown: as text, as HTML, as tables and as plots."""
