import { useState } from "react";
import { createRoot } from "react-dom/client";

const customers = ["Alder", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Maple", "Oak", "Pine"];
const firstOrders = Array.from({ length: 50 }, (_, i) => ({
  id: 1001 + i,
  customer: `${customers[i % 10]} ${["Books", "Foods", "Tools", "Toys", "Wines"][Math.floor(i / 10)]}`,
  day: `2026-03-${String(1 + (i % 28)).padStart(2, "0")}`,
  total: 20 + ((i * 37) % 480),
  status: "paid",
}));

function Login({ onDone }) {
  const [user, setUser] = useState("");
  const [password, setPassword] = useState("");
  const [refused, setRefused] = useState(false);
  async function submit(event) {
    event.preventDefault();
    const account = await (await fetch("/account.json")).json();
    setRefused(password !== account.password);
    if (password === account.password) {
      onDone(user);
    }
  }
  return (
    <form onSubmit={submit}>
      <h1>Sign in</h1>
      <label>User <input value={user} onChange={(e) => setUser(e.target.value)} /></label>
      <label>Password <input type="password" value={password} onChange={(e) => setPassword(e.target.value)} /></label>
      <button type="submit" disabled={!user || !password}>Sign in</button>
      {refused && <p role="alert">Wrong password</p>}
    </form>
  );
}

function NewOrder({ onAdd }) {
  const [order, setOrder] = useState({ customer: "", day: "", total: "", status: "paid", gift: false, invoice: "" });
  const set = (name, value) => setOrder((old) => ({ ...old, [name]: value }));
  const bind = (name) => ({ value: order[name], onChange: (e) => set(name, e.target.value) });
  async function attach(event) {
    const [file] = event.target.files;
    set("invoice", `${file.name}: ${await file.text()}`);
  }
  function submit(event) {
    event.preventDefault();
    onAdd(order);
  }
  return (
    <form onSubmit={submit}>
      <h2>New order</h2>
      <label>Buyer <input {...bind("customer")} /></label>
      <label>Due <input type="date" {...bind("day")} /></label>
      <label>Amount <input type="number" {...bind("total")} /></label>
      <label>State <select {...bind("status")}><option>paid</option><option>open</option></select></label>
      <label>Gift <input type="checkbox" checked={order.gift} onChange={(e) => set("gift", e.target.checked)} /></label>
      <label>Invoice <input type="file" onChange={attach} /></label>
      <button type="submit" disabled={!order.invoice}>Add order</button>
    </form>
  );
}

function Orders({ user }) {
  const [orders, setOrders] = useState(firstOrders);
  const [notice, setNotice] = useState("");
  function add(order) {
    setOrders([...orders, { ...order, id: 1001 + orders.length, total: Number(order.total) }]);
    setNotice(`Added${order.gift ? " as a gift" : ""}, with ${order.invoice}`);
  }
  function refund(order) {
    if (window.confirm(`Refund order ${order.id}?`)) {
      setOrders(orders.map((other) => (other === order ? { ...order, status: "refunded" } : other)));
    }
  }
  // The fault that an agent is to find in the console.
  const printReport = () => orders.at(99).customer;
  // The rows are keyed by place, so a sort keeps their elements and changes their text.
  const rows = orders.map((order, place) => ({ order, place }));
  return (
    <>
      <header><b>Signed in as {user}</b><a href="#orders">Orders</a><button type="button" onClick={printReport}>Print report</button></header>
      <NewOrder onAdd={add} />
      <p role="status">{notice}</p>
      <table id="orders">
        <thead>
          <tr>
            <th>Order</th><th>Customer</th><th>Day</th>
            <th><button type="button" onClick={() => setOrders(orders.toSorted((a, b) => b.total - a.total))}>Total</button></th>
            <th>Status</th><th>Actions</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ order, place }) => (
            <tr key={place}>
              <td><a href={`#order-${order.id}`}>{order.id}</a></td><td>{order.customer}</td><td>{order.day}</td><td>${order.total}</td><td>{order.status}</td>
              <td><button type="button" onClick={() => refund(order)}>Refund</button></td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}

function App() {
  const [user, setUser] = useState("");
  return user ? <Orders user={user} /> : <Login onDone={setUser} />;
}

createRoot(document.getElementById("root")).render(<App />);
