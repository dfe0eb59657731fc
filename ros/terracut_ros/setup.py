from setuptools import setup

setup(
    name="terracut_ros",
    version="0.1.0",
    packages=["terracut_ros"],
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/terracut_ros"]),
        ("share/terracut_ros", ["package.xml"]),
        ("share/terracut_ros/launch", ["launch/terracut.launch.py"]),
        ("share/terracut_ros/config", ["config/nav2.yaml", "config/terracut.rviz"]),
    ],
    entry_points={"console_scripts": ["node = terracut_ros.node:main"]},
)
