"""Airy waves: spectra, spreading and the wave field."""
