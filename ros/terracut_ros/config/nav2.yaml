# Nav2 settings for driving on terracut's map. Merge them into your own, with your frames and footprint.
# The node must have poses, so that its map is in odom. docs/ros.md says what has been checked, and what has not.
local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_link
      robot_radius: 0.3
      update_frequency: 5.0
      publish_frequency: 2.0
      rolling_window: true
      width: 20
      height: 20
      resolution: 0.05
      track_unknown_space: true  # Otherwise all that was never seen is free.
      trinary_costmap: false  # Otherwise all that is not lethal is free, inferred obstacles too.
      lethal_cost_threshold: 100
      # The map's layer overwrites whatever comes before it, so it must be first.
      plugins: [terracut_layer, heartbeat_layer, inflation_layer]
      terracut_layer:
        plugin: nav2_costmap_2d::StaticLayer
        map_topic: /terracut/map
        map_subscribe_transient_local: true
      # A static layer never goes stale. This one marks nothing, and makes the costmap stale when the node is blind or dead.
      heartbeat_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        combination_method: 1  # The higher cost wins.
        footprint_clearing_enabled: true  # The ground under the robot is then not unknown.
        observation_sources: heartbeat
        heartbeat:
          topic: /terracut/obstacles
          data_type: PointCloud2
          marking: true  # Only a source that marks or clears is checked for its age.
          clearing: false
          obstacle_max_range: 0.0
          expected_update_rate: 0.5  # Seconds.
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.55
        cost_scaling_factor: 3.0

controller_server:
  ros__parameters:
    costmap_update_timeout: 0.3  # Jazzy gives up on a stale costmap after this. Humble lacks it.

# On a stale costmap, Humble's controller waits and publishes nothing, which leaves the last speed in force.
# The smoother then commands a stop. The base must take its cmd_vel from the smoother.
velocity_smoother:
  ros__parameters:
    velocity_timeout: 0.3
