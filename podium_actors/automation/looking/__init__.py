"""Looking at a screen: snapshots, pictures and audits."""
