import java.math.BigDecimal;
import java.util.List;
import java.util.Objects;
import org.openapitools.client.ApiClient;
import org.openapitools.client.api.*;
import org.openapitools.client.model.*;

/** Uses a generated client as an application would, and throws at the first surprise. */
public class Check {
  static final String BUS = "default";
  static final long BEYOND_INT = 5_000_000_000L;

  static ApiClient client =
      Connection.open(System.getenv("BUSWAY_URL"), System.getenv("BUSWAY_API_KEY"));
  static DestinationsApi destinations = new DestinationsApi(client);
  static MessagesApi messages = new MessagesApi(client);
  static MaintenanceApi maintenance = new MaintenanceApi(client);

  public static void main(String[] args) throws Exception {
    sendAndReceive();
    receiveNull();
    modify();
    subscribe();
    mediate();
    grant();
    System.out.println("null clears a setting: " + nullClears());
  }

  static void sendAndReceive() throws Exception {
    create("orders", new DestinationEdit());
    create("replies", new DestinationEdit());
    var count = new TypedValue().type(PropertyType.SHORT).value(new ScalarValue(new BigDecimal(7)));
    var order =
        new OutgoingMessage()
            .body("order 4711")
            .replyTo(new DestinationName("replies"))
            .timeToLiveMs(BEYOND_INT)
            .putPropertiesItem("customer", new PropertyValue("42"))
            .putPropertiesItem("total", new PropertyValue(new BigDecimal("19.5")))
            .putPropertiesItem("urgent", new PropertyValue(true))
            .putPropertiesItem("count", new PropertyValue(count));
    var sent = send("orders", order);

    var received = messages.receive(BUS, "orders", new ReceiveRequest()).getMessages().get(0);
    same(sent.getMessages().get(0).getId(), received.getId());
    same("order 4711", received.getBody());
    same("replies", received.getReplyTo().getActualInstance());
    same(order.getProperties(), received.getProperties());
    same(1L, maintenance.stats(BUS, "orders").getInFlight());

    var ack = new SettleRequest().addReceiptsItem(received.getReceipt());
    same(List.of(), messages.ack(BUS, "orders", ack).getLost());
    same(0L, maintenance.stats(BUS, "orders").getDepth());
  }

  /** Another client has sent this message. */
  static void receiveNull() throws Exception {
    var message = messages.receive(BUS, "nulls", new ReceiveRequest()).getMessages().get(0);
    var typed = (TypedValue) message.getProperties().get("note").getActualInstance();
    same(PropertyType.STRING, typed.getType());
    same(true, typed.getValue() == null || typed.getValue().getActualInstance() == null);
  }

  static boolean nullClears() throws Exception {
    var change = new DestinationEdit().description(null);
    destinations.modifyDestination(BUS, "intake", null, null, change);
    return ((LocalDestinationView) show("intake")).getDescription().isEmpty();
  }

  /** A change leaves alone what it does not name. */
  static void modify() throws Exception {
    var path = List.of(new DestinationName("orders"));
    create(
        "intake",
        new DestinationEdit()
            .description("From the shop")
            .exceptionDestination(new ExceptionDestination(""))
            .defaultForwardRoutingPath(path)
            .putContextPropertiesItem("region", new PropertyValue("north")));
    var change = new DestinationEdit().maxBytes(BEYOND_INT);
    destinations.modifyDestination(BUS, "intake", null, null, change);

    var queue = (LocalDestinationView) show("intake");
    same(BEYOND_INT, queue.getMaxBytes());
    same("From the shop", queue.getDescription());
    same("", queue.getExceptionDestination().getActualInstance());
    same(path, queue.getDefaultForwardRoutingPath());
    same("north", queue.getContextProperties().get("region").getActualInstance());

    create("front", new DestinationEdit().type(DestinationType.ALIAS).target("orders"));
    same("orders", ((AliasView) show("front")).getTarget());
  }

  static void subscribe() throws Exception {
    create("events", new DestinationEdit().type(DestinationType.TOPIC_SPACE));
    var terms = new SubscriptionEdit().topic("shop//.").shared(true);
    same("shop//.", destinations.putSubscription(BUS, "events", "all", null, null, terms).getTopic());
    send("events", new OutgoingMessage().body("placed").topic("shop/orders"));
    var answer = messages.receiveOnSubscription(BUS, "events", "all", new ReceiveRequest());
    same("shop/orders", answer.getMessages().get(0).getTopic());
  }

  static void mediate() throws Exception {
    var filter = new HandlerFilter().type(HandlerFilter.TypeEnum.FILTER).selector("total > 0");
    var edit = new MediationEdit().addHandlersItem(new Handler(filter));
    var view = new BusesApi(client).putMediation(BUS, "positive", null, null, edit);
    same(filter, view.getHandlers().get(0).getActualInstance());
  }

  static void grant() throws Exception {
    var grant = new Grant().group("shop").role(Role.SENDER).destination("orders").profile(true);
    same(true, new AccessApi(client).grant(BUS, grant).getProfile());
  }

  static void create(String name, DestinationEdit settings) throws Exception {
    destinations.putDestination(BUS, name, null, null, settings);
  }

  static Object show(String name) throws Exception {
    return destinations.showDestination(BUS, name).getActualInstance();
  }

  static SendAnswer send(String to, OutgoingMessage message) throws Exception {
    return messages.send(BUS, to, new SendRequest().addMessagesItem(message), null);
  }

  static void same(Object expected, Object actual) {
    if (!Objects.equals(expected, actual))
      throw new AssertionError("Expected " + expected + ", but got " + actual);
  }
}
