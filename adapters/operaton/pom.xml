<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>twinrun</groupId>
    <artifactId>twinrun-relational</artifactId>
    <version>1</version>
    <relativePath>../relational</relativePath>
  </parent>
  <artifactId>twinrun-operaton</artifactId>
  <description>Operaton behind twinrun's protocol.</description>

  <dependencies>
    <dependency>
      <groupId>org.operaton.bpm</groupId>
      <artifactId>operaton-engine</artifactId>
      <version>1.0.3</version>
    </dependency>
  </dependencies>
</project>
