"""LightGBM, XGBoost and CatBoost: one file for each library, and what they share."""
