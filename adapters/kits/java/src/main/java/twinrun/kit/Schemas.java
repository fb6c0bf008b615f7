package twinrun.kit;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.introspect.AnnotatedMember;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import com.fasterxml.jackson.databind.jsontype.NamedType;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.ClassUtil;
import java.lang.reflect.Type;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Makes JSON Schemas of Java types, whose values a given Jackson mapper reads as those types. */
public final class Schemas {
  private static final Set<Class<?>> WHOLE_NUMBERS =
      Set.of(Short.class, Integer.class, Long.class, BigInteger.class);
  private static final Map<String, String> FORMATS =
      Map.of(
          "java.util.UUID", "uuid",
          "java.time.LocalDate", "date",
          "java.time.Instant", "date-time",
          "java.time.OffsetDateTime", "date-time",
          "java.time.ZonedDateTime", "date-time",
          "java.util.Date", "date-time",
          "java.time.Duration", "duration",
          "java.net.URI", "uri",
          "java.net.URL", "uri");
  private static final Map<String, List<String>> LISTED_TEXTS =
      Map.of(
          "java.lang.Character", List.of("a", "b"),
          "[B", List.of("", "YQ==", "Yg=="),
          "java.time.LocalTime", List.of("00:00:00", "12:00:00", "23:59:59"),
          "java.time.LocalDateTime", List.of("2025-01-01T00:00:00", "2025-01-02T12:00:00"),
          "java.time.YearMonth", List.of("2024-12", "2025-01"),
          "java.time.Period", List.of("P1D", "P1M"),
          "java.time.ZoneId", List.of("UTC", "Asia/Tokyo"),
          "java.util.Currency", List.of("EUR", "USD"),
          "java.util.Locale", List.of("de", "en"));

  private final ObjectMapper json;
  private final Function<String, JsonNode> given;
  private final UnaryOperator<ObjectNode> narrow;

  /** The types that are being described, the outermost first. */
  private final List<JavaType> open = new ArrayList<>();

  /** Gives each type its plain schema. */
  public Schemas(ObjectMapper json) {
    this(json, name -> null, UnaryOperator.identity());
  }

  /**
   * Gives each type its plain schema, with exceptions.
   *
   * @param given the schema to take for a class's simple name or for {@code Class.field}, or null
   * @param narrow changes the schema of each plain text and number
   */
  public Schemas(
      ObjectMapper json, Function<String, JsonNode> given, UnaryOperator<ObjectNode> narrow) {
    this.json = json;
    this.given = given;
    this.narrow = narrow;
  }

  /** The schema of a command with this name, whose fields are those of an object's schema. */
  public static ObjectNode command(String name, ObjectNode fields) {
    ObjectNode command = fields.deepCopy().put("type", "object");
    command.remove("maxProperties");
    command.withObject("/properties").putObject("do").put("const", name);
    command.withArray("required").add("do");
    return command;
  }

  /**
   * The schema of a type. Every field of an object is required, and none is null unless it is an
   * {@code Optional} or holds its own type.
   *
   * @throws IllegalArgumentException if the type says too little to make values of it
   */
  public ObjectNode of(Type type) {
    return of(json.constructType(type));
  }

  private ObjectNode of(JavaType type) {
    Class<?> raw = type.isPrimitive() ? boxed(type.getRawClass()) : type.getRawClass();
    ObjectNode schema = json.createObjectNode();
    if (given.apply(raw.getSimpleName()) instanceof ObjectNode own) {
      return own.deepCopy();
    } else if (raw == Void.class) {
      return schema.put("type", "null");
    } else if (raw == Boolean.class) {
      return schema.put("type", "boolean");
    } else if (raw == Byte.class) {
      return schema.put("type", "integer").put("format", "int8");
    } else if (Number.class.isAssignableFrom(raw)) {
      return narrow.apply(schema.put("type", WHOLE_NUMBERS.contains(raw) ? "integer" : "number"));
    } else if (raw == String.class || raw == Object.class || raw == JsonNode.class) {
      return narrow.apply(schema.put("type", "string"));
    } else if (FORMATS.containsKey(raw.getName())) {
      return schema.put("type", "string").put("format", FORMATS.get(raw.getName()));
    } else if (LISTED_TEXTS.containsKey(raw.getName())) {
      return schema.set("enum", json.valueToTree(LISTED_TEXTS.get(raw.getName())));
    } else if (raw.isEnum()) {
      return schema.set("enum", json.valueToTree(raw.getEnumConstants()));
    } else if (type.isReferenceType()) {
      schema.putArray("anyOf").add(of(type.getContentType())).addObject().put("type", "null");
      return schema;
    } else if (type.isContainerType()) {
      return ofContainer(type);
    } else if (isOpaque(raw)) {
      throw new IllegalArgumentException(raw.getName() + " is not read from JSON by its fields");
    } else if (isExhausted(type)) {
      return schema.put("type", "null");
    }
    open.add(type);
    try {
      return type.isAbstract() ? ofSubtypes(type) : ofObject(type);
    } finally {
      open.removeLast();
    }
  }

  /** Whether it is a protobuf message, or one of Java's own classes that is not listed above. */
  private static boolean isOpaque(Class<?> raw) {
    return ClassUtil.isJDKClass(raw)
        || ClassUtil.findSuperClasses(raw, null, false).stream()
            .anyMatch(parent -> parent.getName().startsWith("com.google.protobuf."));
  }

  private static Class<?> boxed(Class<?> primitive) {
    return primitive == void.class ? Void.class : ClassUtil.wrapperType(primitive);
  }

  /** A type that holds itself is nested once. */
  private boolean isExhausted(JavaType type) {
    return Collections.frequency(open, type) > 1;
  }

  private ObjectNode ofContainer(JavaType type) {
    boolean isMap = type.isMapLikeType();
    ObjectNode schema = json.createObjectNode().put("type", isMap ? "object" : "array");
    if (isExhausted(type.getContentType())) {
      return schema.put(isMap ? "maxProperties" : "maxItems", 0);
    }
    schema.set(isMap ? "additionalProperties" : "items", of(type.getContentType()));
    if (isMap) {
      ObjectNode keys = of(type.getKeyType());
      if (Number.class.isAssignableFrom(type.getKeyType().getRawClass())) {
        keys.removeAll().putArray("enum").add("1").add("2").add("3");
      }
      schema.set("propertyNames", keys);
    }
    return schema;
  }

  private ObjectNode ofObject(JavaType type) {
    AnnotatedMember value = json.getSerializationConfig().introspect(type).findJsonValueAccessor();
    if (value != null) {
      return of(value.getType());
    }
    ObjectNode schema = json.createObjectNode().put("type", "object");
    ObjectNode properties = schema.putObject("properties");
    ArrayNode required = schema.putArray("required");
    BeanDescription bean = json.getDeserializationConfig().introspect(type);
    for (BeanPropertyDefinition field : bean.findProperties()) {
      String name = field.getName();
      if (field.couldDeserialize() && !bean.getIgnoredPropertyNames().contains(name)) {
        JsonNode own = given.apply(type.getRawClass().getSimpleName() + "." + name);
        properties.set(name, own != null ? own : of(field.getPrimaryType()));
        required.add(name);
      }
    }
    return properties.isEmpty() ? schema.put("maxProperties", 0) : schema;
  }

  private ObjectNode ofSubtypes(JavaType type) {
    Class<?> raw = type.getRawClass();
    JsonTypeInfo info = raw.getAnnotation(JsonTypeInfo.class);
    if (info == null
        || info.use() != JsonTypeInfo.Id.NAME
        || !raw.isAnnotationPresent(JsonSubTypes.class)
        || !info.include().name().endsWith("PROPERTY")) {
      throw new IllegalArgumentException(
          raw.getName() + " is abstract, and names no subtypes with @JsonSubTypes and a property");
    }
    String tag = info.property().isEmpty() ? "@type" : info.property();
    var config = json.getDeserializationConfig();
    var annotated = config.introspectClassAnnotations(type).getClassInfo();
    ObjectNode schema = json.createObjectNode();
    ArrayNode choices = schema.putArray("anyOf");
    for (NamedType subtype :
        json.getSubtypeResolver().collectAndResolveSubtypesByClass(config, annotated)) {
      JavaType concrete = json.constructType(subtype.getType());
      if (!concrete.isAbstract()) {
        String name = subtype.hasName() ? subtype.getName() : subtype.getType().getName();
        ObjectNode choice = ofObject(concrete);
        choice.remove("maxProperties");
        choice
            .withObject("/properties")
            .putObject(tag)
            .put("const", subtype.hasName() ? name : name.substring(name.lastIndexOf('.') + 1));
        choice.withArray("required").add(tag);
        choices.add(choice);
      }
    }
    return schema;
  }
}
