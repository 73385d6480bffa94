package dev.sluice;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import dev.sluice.v1.MessageList;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * The protobuf type of some records.
 *
 * @param file where it is defined, or null for one of the server's own types
 */
record ProtoType(String name, FileDescriptor file) {
  private static final Map<FileDescriptor, ByteString> SERIALIZED =
      Collections.synchronizedMap(new WeakHashMap<>());

  static ProtoType of(Descriptor descriptor) {
    return new ProtoType(descriptor.getFullName(), descriptor.getFile());
  }

  /** Returns a serialized FileDescriptorSet with those files and their imports. */
  static ByteString descriptorSet(Collection<FileDescriptor> files) {
    // On the wire, this is a FileDescriptorSet.
    MessageList.Builder set = MessageList.newBuilder();
    Set<String> seen = new HashSet<>();
    Queue<FileDescriptor> waiting = new ArrayDeque<>(files);
    for (FileDescriptor file; (file = waiting.poll()) != null; ) {
      // The server has the well-known types.
      if (!file.getName().startsWith("google/protobuf/") && seen.add(file.getName())) {
        set.addMessages(SERIALIZED.computeIfAbsent(file, each -> each.toProto().toByteString()));
        waiting.addAll(file.getDependencies());
      }
    }
    return set.build().toByteString();
  }
}
