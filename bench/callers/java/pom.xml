<?xml version="1.0" encoding="UTF-8"?>
<!-- The Java caller of ../../clients.py. It needs the client to be installed. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>sluice</groupId>
  <artifactId>bench-caller</artifactId>
  <version>0</version>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>sluice</groupId>
      <artifactId>sluice-client</artifactId>
      <version>0.1.0</version>
    </dependency>
  </dependencies>

  <build>
    <!-- Not under the .proto file's folder, where the copies of its imports would be found. -->
    <directory>${project.basedir}/../../../build/callers/java</directory>
    <defaultGoal>compile dependency:build-classpath</defaultGoal>
    <plugins>
      <plugin>
        <groupId>io.github.ascopes</groupId>
        <artifactId>protobuf-maven-plugin</artifactId>
        <version>3.10.3</version>
        <configuration>
          <protocVersion>3.25.9</protocVersion>
          <sourceDirectories>
            <sourceDirectory>${project.basedir}/..</sourceDirectory>
          </sourceDirectories>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>generate</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
        <configuration>
          <compilerArgs>
            <arg>-Xlint:all</arg>
            <arg>-Werror</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.5.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.11.0</version>
        <configuration>
          <outputFile>${project.build.directory}/classpath</outputFile>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
