<?xml version="1.0"?>
<package format="3">
  <name>terracut_ros</name>
  <version>0.1.0</version>
  <description>Tells ground from obstacles with a stereo or depth camera. It needs the terracut Python package.</description>
  <!-- The format demands an address, and the project has none. -->
  <maintainer email="none@example.invalid">The terracut project</maintainer>
  <license>MIT</license>

  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_ros_py</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
