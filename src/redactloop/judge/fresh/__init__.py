"""Inputs that no case holds, on which a candidate is compared with earlier versions."""
