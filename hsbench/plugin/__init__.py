"""Components, the plugins that provide them, and what hsbench gives to and sees of their code."""
