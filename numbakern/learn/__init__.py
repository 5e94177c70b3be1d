"""Estimators, kernel selection and cross-validation."""
