# What the library links. Its parts are static, so an installed copy needs these too.
foreach(package Clp Deflate fmt hwy liblzf nanoflann nlohmann_json OpenCVParts PNG TBB TIFF TurboJPEG yaml-cpp ZLIB)
  find_package(${package} REQUIRED)
endforeach()
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(LASzip)
find_package(osqp QUIET)
