"""The tools that span devices."""
