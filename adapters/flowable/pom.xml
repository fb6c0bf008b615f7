<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>twinrun</groupId>
    <artifactId>twinrun-relational</artifactId>
    <version>1</version>
    <relativePath>../relational</relativePath>
  </parent>
  <artifactId>twinrun-flowable</artifactId>
  <description>Flowable behind twinrun's protocol.</description>

  <dependencies>
    <dependency>
      <groupId>org.flowable</groupId>
      <artifactId>flowable-engine</artifactId>
      <version>8.0.0</version>
    </dependency>
  </dependencies>
</project>
