# Nav2's local costmap, fed by terracut. Merge it into your Nav2 parameters, with your own frames and footprint.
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
      trinary_costmap: false  # Otherwise all that was inferred is free, obstacles too.
      lethal_cost_threshold: 100
      # The inferred layer overwrites whatever comes before it, so it must be first.
      plugins: [inferred_layer, measured_layer, inflation_layer]

      inferred_layer:
        plugin: nav2_costmap_2d::StaticLayer
        map_topic: /terracut/inferred_cost
        map_subscribe_transient_local: true

      measured_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        combination_method: 1  # The higher cost wins.
        # The node has left out what hangs above the robot. Marks lie on the ground, which may slope away.
        min_obstacle_height: -100.0
        max_obstacle_height: 100.0
        observation_sources: obstacles ground
        obstacles:
          topic: /terracut/obstacles
          data_type: PointCloud2
          marking: true
          clearing: false
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0
          obstacle_min_range: 0.0
          obstacle_max_range: 10.0
          expected_update_rate: 1.0  # Seconds. The clouds stop when the node is blind, and Nav2 then stops the robot.
        ground:
          topic: /terracut/ground
          data_type: PointCloud2
          marking: false
          clearing: true
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0
          # Rays pass over the camera's blind zone, and must not clear it. This must reach the nearest ground in view.
          raytrace_min_range: 2.0
          raytrace_max_range: 10.0

      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.55
        cost_scaling_factor: 3.0
