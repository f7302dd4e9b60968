"""What is on a stand-in phone's screen and how it answers a finger, on any platform."""
