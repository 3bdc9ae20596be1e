"""The built-ins' BibTeX."""

from hsbench.citations import Bibliography

bibtex = Bibliography("hsbench_plugins")
