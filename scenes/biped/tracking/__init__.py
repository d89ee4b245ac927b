"""SIMBICON's tracking of a mocap walk, with feedback error learning (Yin, Loken and van de Panne, 2007)."""
