"""Brain networks from EEG, with the sources that no electrode sees."""

import lazy_loader

# The names of __init__.pyi load on first use, so that `import lgm` pays for neither PyTorch, MNE nor Pyro.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
