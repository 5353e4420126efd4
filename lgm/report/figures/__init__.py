"""Matplotlib figures. None names a subject."""
