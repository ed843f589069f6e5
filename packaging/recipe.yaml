# The conda package. `./dev package --conda` builds it from this checkout, or from $FRESHET_GIT_URL at $FRESHET_GIT_BRANCH.
context:
  git_url: ${{ env.get("FRESHET_GIT_URL", default="") }}

package:
  name: freshet
  version: 0.1.0

source:
  - if: git_url
    then:
      git: ${{ git_url }}
      branch: ${{ env.get("FRESHET_GIT_BRANCH", default="main") }}
    else:
      path: ..

build:
  script: bash packaging/build.sh

# The versions are those of tools/toolchain.yml.
requirements:
  build:
    - gxx_linux-64 15.*
    - sysroot_linux-64 2.34.*
    - cmake 4.4.*
    - ninja 1.13.*
    - ccache 4.14.*
    - mold 2.40.*
    - python 3.11.*
    - pip
    - nodejs 22.*
  host:
    - libarrow 25.0.*
    - libparquet 25.0.*
    - libduckdb 1.5.1.*
    - librdkafka 2.14.*
    - simdjson 4.6.*
    - aws-sdk-cpp 1.11.*
    - aws-checksums 0.2.*
    - libprotobuf 7.35.*
    - libcurl 8.*
    - libiconv 1.18.*
    - xxhash 0.8.*
    - libutf8proc 2.11.*
    - openssl 3.*
    - zlib 1.3.*
    - zstd 1.5.*
    - isa-l 2.32.*
    - libsqlite 3.*
    - libpq 18.*
    - mariadb-connector-c 3.4.*
    - croaring 4.7.*
    - libthrift 0.22.*
    - libboost-headers 1.*
    - cpp-httplib 0.43.*
    - yaml-cpp 0.8.*
    - nlohmann_json 3.12.*
    - cli11 2.7.*
    - spdlog 1.17.*
    - gtest 1.18.*
    # Named by CMakeLists.txt, at the versions that those above choose.
    - aws-c-common
    - aws-crt-cpp
    - azure-core-cpp
    - azure-identity-cpp
    - fmt
    - libabseil
  run:
    - ca-certificates
    - mariadb-connector-c 3.4.* # Unlike the other libraries, it does not add itself here.
    - tzdata
  ignore_run_exports:
    from_package: [gtest, cpp-httplib]

tests:
  - package_contents:
      files: [bin/freshet, share/bash-completion/completions/freshet]
  - script:
      - freshet --version | grep -x "freshet $PKG_VERSION"
      - freshet demo --for 2s

about:
  summary: Moves streams, files and databases into Iceberg tables, exactly once
  license: Apache-2.0
  license_file: [LICENSE, build/licenses/]
