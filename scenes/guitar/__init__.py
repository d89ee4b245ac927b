"""A hand that plays any tab."""
