import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.nodelabels.CommonNodeLabelsManager;
import org.apache.hadoop.yarn.server.api.records.NodeStatus;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEventType;

/** What differs between Hadoop 2.7 and 3.5, or is not public, reached by reflection so that one source fits them all. */
final class Releases {
  private static final String GPU = "yarn.io/gpu";

  private Releases() { }

  static Resource resource(int mb, int vcores, int gpus) throws ReflectiveOperationException {
    Resource resource = Resource.newInstance(mb, vcores);
    if (gpus > 0) Resource.class.getMethod("setResourceValue", String.class, long.class).invoke(resource, GPU, gpus);
    return resource;
  }

  static int gpus(Resource resource) throws ReflectiveOperationException {
    return ((Long) Resource.class.getMethod("getResourceValue", String.class).invoke(resource, GPU)).intValue();
  }

  static void setUtilization(NodeStatus status, String setter, int mb, float cpu) throws ReflectiveOperationException {
    Method method = find(NodeStatus.class, setter, 1);
    if (method == null) return;
    Class<?> utilization = method.getParameterTypes()[0];
    method.invoke(status, utilization.getMethod("newInstance", int.class, int.class, float.class).invoke(null, mb, mb, cpu));
  }

  static void addLabel(CommonNodeLabelsManager labels, String label) throws ReflectiveOperationException {
    if (!callIfKnown(labels, "addToCluserNodeLabelsWithDefaultExclusivity", Set.of(label))) call(labels, "addToCluserNodeLabels", Set.of(label));
  }

  /** Where the event can carry a time, that time becomes the app's launchTime. */
  static RMAppAttemptEvent launched(ApplicationAttemptId id) throws ReflectiveOperationException {
    for (var constructor : RMAppAttemptEvent.class.getConstructors()) {
      if (constructor.getParameterCount() == 3 && constructor.getParameterTypes()[2] == long.class) {
        return (RMAppAttemptEvent) constructor.newInstance(id, RMAppAttemptEventType.LAUNCHED, System.currentTimeMillis());
      }
    }
    return new RMAppAttemptEvent(id, RMAppAttemptEventType.LAUNCHED);
  }

  /** Calls a method of any visibility; a static one if target is a class. */
  static void call(Object target, String name, Object... arguments) throws ReflectiveOperationException {
    if (!callIfKnown(target, name, arguments)) throw new NoSuchMethodException(name);
  }

  static boolean callIfKnown(Object target, String name, Object... arguments) throws ReflectiveOperationException {
    Method method = find(target instanceof Class<?> type ? type : target.getClass(), name, arguments.length);
    if (method == null) return false;
    method.setAccessible(true);
    method.invoke(target, arguments);
    return true;
  }

  static Object field(Object target, String name) throws ReflectiveOperationException {
    Field field = target.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field.get(target);
  }

  private static Method find(Class<?> type, String name, int parameters) {
    if (type == null) return null;
    for (Method method : type.getDeclaredMethods()) {
      if (method.getName().equals(name) && method.getParameterCount() == parameters) return method;
    }
    return find(type.getSuperclass(), name, parameters);
  }
}
