"""Simulators and iPhones."""
