"""The data and the caption of each standard plot. Drawing them is the renderer's job."""
