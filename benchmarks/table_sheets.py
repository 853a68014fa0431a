"""Made-up sheets for tables.py. Each is saved as people save it, and kept clean for the answers."""

import csv
import json
import random
import sqlite3
from datetime import date, timedelta

FIRST = "Ada Ben Cleo Dev Eli Fay Gus Hana Ivo Jun Kai Lea Max Nia Oto Pia".split()  # noqa: SIM905
LAST = "Abbot Brandt Costa Diaz Engel Frost Grant Holm Ito Jones Kemp Lund".split()  # noqa: SIM905


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


class Sheets:
    def __init__(self, folder):
        self.folder, self.clean, self.random = folder, sqlite3.connect(":memory:"), random.Random(7)
        self.pick, self.whole = self.random.choice, self.random.randint

    def day(self, year, days):
        return date(year, 1, 1) + timedelta(self.random.randrange(days))

    def money(self, least, most):
        return round(self.random.uniform(least, most), 2)

    def keep(self, name, columns, rows):
        self.clean.execute(f"CREATE TABLE {name} ({columns})")
        plain = [[str(cell) if isinstance(cell, date) else cell for cell in row] for row in rows]
        self.clean.executemany(f"INSERT INTO {name} VALUES ({','.join('?' * len(rows[0]))})", plain)

    def write(self, name, rows, delimiter=",", encoding="utf-8"):
        with (self.folder / name).open("w", newline="", encoding=encoding) as file:
            csv.writer(file, delimiter=delimiter).writerows(rows)

    def first(self):
        pick, whole = self.pick, self.whole
        names = [f"{first} {last}" for first in FIRST for last in LAST]
        departments = ["Engineering", "Sales", "IT", "Human Resources", "Finance"]
        offices = ["Oslo", "Lisbon", "New York"]
        rows = [
            (name, pick(departments), pick(offices), whole(30_000, 140_000), whole(21, 64),
             self.day(2015, 3600), pick(["Yes", "No"]))
            for name in names
        ]  # fmt: skip
        self.keep("staff", "name, department, office, salary, age, hired, remote", rows)
        shown = [(*row[:3], f"${row[3]:,}", row[4], f"{row[5]:%m/%d/%Y}", row[6]) for row in rows]
        header = ("Name", "Department", "Office", "Annual Salary", "Age", "Hire Date", "Remote")
        total = ("Total", "", "", f"${sum(row[3] for row in rows):,}", "", "", "")
        self.write("employees.csv", [("Staff list",), (), header, *shown, total])

        clients = ["Harbor Foods", "Pine Labs", "Quartz Media", "Redwood Clinic", "Summit Tools", "Vega Air"]
        prices = {"Desk lamp": 24.5, "Office chair": 189, "Monitor": 240, "Keyboard": 45.9, "Webcam": 62}
        rows = []
        for number in range(1500):
            item, quantity = pick(list(prices)), whole(1, 60)
            rows.append((
                f"INV-{4000 + number}", self.day(2025, 365), pick(clients),
                pick(["France", "Spain", "Poland", "Italy"]), item, quantity,
                round(quantity * prices[item] * self.random.uniform(0.9, 1), 2),
                pick(["Paid", "Paid", "Overdue", "Refunded"]),
            ))  # fmt: skip
        self.keep("invoices", "invoice, day, client, country, item, qty, amount, state", rows)
        header = ("Invoice No", "Issued", "Client", "Country", "Item", "Qty", "Amount", "State")
        self.write("invoices.csv", [header, *rows])

        kinds = ["Miete", "Lebensmittel", "Reisen", "Versicherung", "Büro"]
        rows = [
            (self.day(2024, 731), pick(kinds), pick(["Müller", "Schäfer", "Weiß"]), self.money(5, 2500))
            for _ in range(400)
        ]
        self.keep("ausgaben", "tag, kategorie, person, betrag", rows)
        shown = [(f"{row[0]:%d.%m.%Y}", *row[1:3], f"{german(row[3])} €") for row in rows]
        total = ("Summe", "", "", f"{german(sum(row[3] for row in rows))} €")
        header = ("Datum", "Kategorie", "Person", "Betrag")
        self.write("ausgaben.csv", [header, *shown, total], ";", "cp1252")

        cities = ["Madrid", "Sevilla", "Málaga", "Bilbao"]
        rows = [
            (f"V{number}", pick(cities), pick(["piso", "casa", "ático"]), whole(1, 6), whole(90_000, 900_000))
            for number in range(300)
        ]
        self.keep("viviendas", "ref, ciudad, tipo, habitaciones, precio", rows)
        shown = [(*row[:4], german(row[4])[:-3] + " €") for row in rows]
        self.write("viviendas.csv", [("Ref", "Ciudad", "Tipo", "Habitaciones", "Precio"), *shown], ";")

        subjects = ["Printer is jammed", "Cannot log in to the VPN", "Laptop screen flickers", "Mail bounces"]
        agents = [(name, pick(["Day", "Night"])) for name in FIRST[:7]]
        rows = [
            (number, f"{pick(subjects)} in room {whole(1, 400)}", pick(["Low", "Medium", "High"]),
             pick(FIRST[:7]), pick(["open", "closed", "closed"]), self.money(0.2, 90),
             f"{self.day(2026, 180)}T{whole(10, 18)}:{whole(10, 59)}:00Z")
            for number in range(1, 601)
        ]  # fmt: skip
        keys = ("id", "subject", "priority", "assignee", "status", "hoursToResolve", "created_at")
        self.keep("tickets", "id, subject, priority, assignee, status, hours, created", rows)
        self.keep("agents", "agent, shift", agents)
        records = {
            "tickets": [dict(zip(keys, row, strict=True)) for row in rows],
            "agents": [
                {"agent": name, "shift": shift, "desk": f"Room {name} " * 8} for name, shift in agents
            ],
        }
        (self.folder / "helpdesk.json").write_text(json.dumps(records))

    def second(self):
        pick, whole = self.pick, self.whole
        airports = ["Dublin", "Vienna", "Prague", "Athens", "Riga"]
        rows = [
            (f"FL{1000 + number}", self.day(2025, 365), pick(["Aerolux", "BlueJet", "Nordwing"]),
             *self.random.sample(airports, 2), whole(40, 220), whole(0, 3000) / 10)
            for number in range(900)
        ]  # fmt: skip
        self.keep("flights", "flight, day, airline, origin, destination, passengers, delay", rows)
        header = ("Flight", "Date", "Airline", "Origin", "Destination", "Passengers", "Delay (min)")
        self.write("flights.tsv", [header, *((r[0], f"{r[1]:%d %b %Y}", *r[2:]) for r in rows)], "\t")

        genres = ["Poetry", "Crime", "Science fiction", "History"]
        rows = [
            (f"The {one} {other}", pick(LAST), pick(genres), whole(1950, 2024), whole(90, 1200),
             self.money(4, 60))
            for one in ("Red", "Last", "Quiet", "Hidden", "Broken", "Golden", "Distant", "Frozen")
            for other in ("River", "Garden", "Letter", "Tower", "Winter", "Island", "Mirror", "Road", "Song")
        ]  # fmt: skip
        self.keep("books", "title, author, genre, year, pages, price", rows)
        header = ("Title", "Author", "Genre", "Year", "Pages", "Price")
        self.write("books.csv", [header, *((*row[:5], f"£{row[5]:.2f}") for row in rows)])

        shops, goods = ["Lyon", "Nantes", "Lille"], ["Café", "Thé", "Chocolat", "Miel"]
        rows = [
            (self.day(2025, 365), pick(shops), pick(goods), whole(1, 90), self.money(10, 4000))
            for _ in range(500)
        ]
        self.keep("ventes", "jour, magasin, produit, quantite, montant", rows)
        shown = [(f"{r[0]:%d/%m/%Y}", *r[1:4], german(r[4]).replace(".", "\u202f")) for r in rows]
        header = ("Date", "Magasin", "Produit", "Quantité", "Montant")
        self.write("ventes.csv", [("Ventes 2025",), header, *shown], ";", "utf-8-sig")

        rows = [
            (f"D-{number}", self.day(2026, 300), f"{pick(FIRST[:5])} {pick(LAST[:4])}",
             pick(["Clean Water", "School Meals", "Winter Shelter"]), pick(["Card", "Cash", "Bank transfer"]),
             self.money(5, 5000))
            for number in range(1, 1201)
        ]  # fmt: skip
        self.keep("donations", "receipt, day, donor, campaign, method, value", rows)
        header = ("receipt", "received_on", "donor", "campaign", "payment_method", "value_eur")
        self.write("donations.csv", [header, *rows])
