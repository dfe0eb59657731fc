"""terracut as a ROS 2 node."""
