<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>twinrun</groupId>
  <artifactId>twinrun-zeebe</artifactId>
  <version>1</version>
  <description>Zeebe's engine behind twinrun's protocol. The script `run` builds it.</description>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>21</maven.compiler.release>
    <!-- `run` sets these four for each release. -->
    <zeebe.release>8.10.0</zeebe.release>
    <zeebe.minor>8.10</zeebe.minor>
    <zeebe.shared>since-8.8</zeebe.shared>
    <output>${project.basedir}/target/${zeebe.release}</output>
  </properties>

  <dependencies>
    <!-- Jackson and MessagePack come with it, in the versions that each release was built for. -->
    <dependency>
      <groupId>io.camunda</groupId>
      <artifactId>zeebe-workflow-engine</artifactId>
      <version>${zeebe.release}</version>
      <exclusions>
        <!-- The state is in memory, so these 80 MB are never loaded. -->
        <exclusion>
          <groupId>org.rocksdb</groupId>
          <artifactId>rocksdbjni</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>2.0.17</version>
    </dependency>
    <!-- Zeebe's classes carry these annotations, and javac warns if it cannot read them. -->
    <dependency>
      <groupId>org.immutables</groupId>
      <artifactId>value-annotations</artifactId>
      <version>2.10.1</version>
    </dependency>
    <dependency>
      <groupId>org.immutables</groupId>
      <artifactId>annotate</artifactId>
      <version>2.10.1</version>
    </dependency>
  </dependencies>

  <build>
    <directory>${output}</directory>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
        <configuration>
          <proc>none</proc>
          <!-- The linter makes warnings errors. Zeebe's jars name other annotations and jars that
               they do not need, so those two kinds of warning are off. -->
          <compilerArgs>
            <arg>-Xlint:all,-classfile,-path</arg>
          </compilerArgs>
        </configuration>
        <executions>
          <execution>
            <id>default-compile</id>
            <configuration>
              <compileSourceRoots>
                <root>${project.basedir}/../kits/java/src/main/java</root>
                <root>${project.basedir}/src/main/java</root>
                <root>${project.basedir}/src/${zeebe.minor}/java</root>
                <root>${project.basedir}/src/${zeebe.shared}/java</root>
              </compileSourceRoots>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
