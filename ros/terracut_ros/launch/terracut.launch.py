"""Starts the node. Give image and camera_info, and then depth, or right and right_camera_info."""

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

TOPICS = ("image", "camera_info", "depth", "right", "right_camera_info", "depth_camera_info", "lidar", "odometry")
DEFAULTS = {**dict.fromkeys(TOPICS, ""), "model_file": "", "params_file": "", "use_sim_time": "false"}


def start(context: LaunchContext) -> list[Node]:
    given = {name: LaunchConfiguration(name).perform(context) for name in DEFAULTS}
    settings = {name: given[name] for name in (*TOPICS, "model_file") if given[name]}
    files = [given["params_file"]] if given["params_file"] else []
    clock = {"use_sim_time": given["use_sim_time"].lower() == "true"}
    return [
        Node(
            package="terracut_ros",
            executable="node",
            name="terracut",
            parameters=[*files, {**settings, **clock}],
            output="screen",
        )
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = [DeclareLaunchArgument(name, default_value=value) for name, value in DEFAULTS.items()]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])
