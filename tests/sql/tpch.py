"""The tables of TPC-H on a small scale, and its 22 queries with their validation parameters.

The values that the queries ask for are far more common than in the benchmark, so that each query finds rows.
"""

import datetime as dt
import random
from decimal import Decimal

REGIONS = ["AFRICA", "AMERICA", "ASIA", "EUROPE", "MIDDLE EAST"]
NATIONS = {
    **{"KENYA": 0, "BRAZIL": 1, "CANADA": 1, "CHINA": 2, "JAPAN": 2},
    **{"FRANCE": 3, "GERMANY": 3, "SAUDI ARABIA": 4},
}
SUPPLIERS, PARTS, CUSTOMERS, ORDERS = 40, 300, 150, 1200
KEYS = {
    "REGION": 1,
    "NATION": 1,
    "SUPPLIER": 1,
    "PART": 1,
    "PARTSUPP": 2,
    "CUSTOMER": 1,
    "ORDERS": 1,
    "LINEITEM": 2,
}
COLUMNS = {
    "REGION": "R_REGIONKEY R_NAME",
    "NATION": "N_NATIONKEY N_NAME N_REGIONKEY",
    "SUPPLIER": "S_SUPPKEY S_NAME S_ADDRESS S_NATIONKEY S_PHONE S_ACCTBAL S_COMMENT",
    "PART": "P_PARTKEY P_NAME P_MFGR P_BRAND P_TYPE P_SIZE P_CONTAINER",
    "PARTSUPP": "PS_PARTKEY PS_SUPPKEY PS_AVAILQTY PS_SUPPLYCOST",
    "CUSTOMER": "C_CUSTKEY C_NAME C_ADDRESS C_NATIONKEY C_PHONE C_ACCTBAL C_MKTSEGMENT C_COMMENT",
    "ORDERS": "O_ORDERKEY O_CUSTKEY O_ORDERSTATUS O_TOTALPRICE O_ORDERDATE O_ORDERPRIORITY O_SHIPPRIORITY O_COMMENT",
    "LINEITEM": "L_ORDERKEY L_LINENUMBER L_PARTKEY L_SUPPKEY L_QUANTITY L_EXTENDEDPRICE L_DISCOUNT L_TAX "
    "L_RETURNFLAG L_LINESTATUS L_SHIPDATE L_COMMITDATE L_RECEIPTDATE L_SHIPINSTRUCT L_SHIPMODE",
}


def add_tables(system):
    rng = random.Random(1)
    between = rng.randint

    def one_of(choices):
        return rng.choice(choices.split("|"))

    def money(low, high):
        return Decimal(between(low, high)).scaleb(-2)

    def partner(key, kind):
        phone = f"{one_of('13|17|20|31')}-{between(100, 999)}"
        return key, f"{kind}#{key:09}", f"Street {key}", key % len(NATIONS), phone, money(-99_999, 999_999)

    def supplier_of(part, number):
        return (part + 9 * number) % SUPPLIERS

    def item(order, day, number):
        part, shipped = rng.randrange(PARTS), day + dt.timedelta(between(1, 121))
        quantity = Decimal(between(45, 50) if order % 50 == 0 else between(1, 50))
        return (
            *(order, number, part, supplier_of(part, rng.randrange(4))),
            *(quantity, money(90_000, 9_000_000), money(0, 10), money(0, 8), one_of("R|A|N"), one_of("O|F")),
            *(shipped, day + dt.timedelta(between(30, 90)), shipped + dt.timedelta(between(1, 30))),
            *(one_of("DELIVER IN PERSON|NONE"), one_of("AIR|MAIL|SHIP|RAIL")),
        )

    days = [dt.date(1992, 1, 1) + dt.timedelta(between(0, 2400)) for _ in range(ORDERS)]
    tables = {
        "REGION": enumerate(REGIONS),
        "NATION": [(key, *it) for key, it in enumerate(NATIONS.items())],
        "SUPPLIER": [
            (*partner(key, "Supplier"), one_of("fine|quick|slow|a Customer has Complaints"))
            for key in range(SUPPLIERS)
        ],
        "PART": [
            (
                *(
                    key,
                    one_of("forest green|dark green|forest blue|red"),
                    one_of("Manufacturer#1|Manufacturer#2"),
                ),
                one_of("Brand#12|Brand#23|Brand#34|Brand#45"),
                one_of("ECONOMY ANODIZED STEEL|PROMO PLATED BRASS|MEDIUM POLISHED TIN|SMALL BRUSHED BRASS"),
                *(rng.choice([3, 9, 15, 45]), one_of("SM BOX|MED BOX|LG CASE|WRAP JAR")),
            )
            for key in range(PARTS)
        ],
        "PARTSUPP": [
            (part, supplier_of(part, number), between(1, 9999), money(100, 100_000))
            for part in range(PARTS)
            for number in range(4)
        ],
        "CUSTOMER": [
            (*partner(key, "Customer"), one_of("BUILDING|MACHINERY"), "fine") for key in range(CUSTOMERS)
        ],
        "ORDERS": [
            (
                *(key, rng.randrange(CUSTOMERS * 2 // 3), one_of("F|O"), money(100_000, 50_000_000), day),
                *(one_of("1-URGENT|2-HIGH|5-LOW"), 0, one_of("none|quick|special fast requests")),
            )
            for key, day in enumerate(days)
        ],
        "LINEITEM": [
            item(order, day, number)
            for order, day in enumerate(days)
            for number in range(7 if order % 50 == 0 else between(1, 7))
        ],
    }
    sap_types = {int: "INT4", str: "CHAR(30)", Decimal: "DEC(15,2)", dt.date: "DATS"}
    for name, rows in tables.items():
        columns = dict(zip(COLUMNS[name].split(), map(list, zip(*rows, strict=True)), strict=True))
        types = {column: sap_types[type(values[0])] for column, values in columns.items()}
        system.add_table(name, columns, key=list(columns)[: KEYS[name]], types=types)


_REVENUE = "l_extendedprice * (1 - l_discount)"
QUERIES = [
    f"""SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice), sum({_REVENUE}),
        sum({_REVENUE} * (1 + l_tax)), avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
    FROM lineitem WHERE l_shipdate <= DATE '1998-12-01' - INTERVAL 90 DAY
    GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus""",
    """SELECT s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
    FROM part, supplier, partsupp, nation, region
    WHERE p_partkey = ps_partkey AND s_suppkey = ps_suppkey AND p_size = 15 AND p_type LIKE '%BRASS'
        AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey AND r_name = 'EUROPE'
        AND ps_supplycost = (
            SELECT min(ps_supplycost) FROM partsupp, supplier, nation, region
            WHERE p_partkey = ps_partkey AND s_suppkey = ps_suppkey AND s_nationkey = n_nationkey
                AND n_regionkey = r_regionkey AND r_name = 'EUROPE')
    ORDER BY s_acctbal DESC, n_name, s_name, p_partkey LIMIT 100""",
    f"""SELECT l_orderkey, sum({_REVENUE}) AS revenue, o_orderdate, o_shippriority FROM customer, orders, lineitem
    WHERE c_mktsegment = 'BUILDING' AND c_custkey = o_custkey AND l_orderkey = o_orderkey
        AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
    GROUP BY l_orderkey, o_orderdate, o_shippriority ORDER BY revenue DESC, o_orderdate LIMIT 10""",
    """SELECT o_orderpriority, count(*) FROM orders
    WHERE o_orderdate >= DATE '1993-07-01' AND o_orderdate < DATE '1993-07-01' + INTERVAL 3 MONTH
        AND EXISTS (SELECT * FROM lineitem WHERE l_orderkey = o_orderkey AND l_commitdate < l_receiptdate)
    GROUP BY o_orderpriority ORDER BY o_orderpriority""",
    f"""SELECT n_name, sum({_REVENUE}) AS revenue FROM customer, orders, lineitem, supplier, nation, region
    WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND l_suppkey = s_suppkey AND c_nationkey = s_nationkey
        AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey AND r_name = 'ASIA'
        AND o_orderdate >= DATE '1994-01-01' AND o_orderdate < DATE '1994-01-01' + INTERVAL 1 YEAR
    GROUP BY n_name ORDER BY revenue DESC""",
    """SELECT sum(l_extendedprice * l_discount) FROM lineitem
    WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1994-01-01' + INTERVAL 1 YEAR
        AND l_discount BETWEEN 0.06 - 0.01 AND 0.06 + 0.01 AND l_quantity < 24""",
    f"""SELECT supp_nation, cust_nation, l_year, sum(volume) FROM (
        SELECT n1.n_name AS supp_nation, n2.n_name AS cust_nation, extract(year FROM l_shipdate) AS l_year,
            {_REVENUE} AS volume
        FROM supplier, lineitem, orders, customer, nation n1, nation n2
        WHERE s_suppkey = l_suppkey AND o_orderkey = l_orderkey AND c_custkey = o_custkey
            AND s_nationkey = n1.n_nationkey AND c_nationkey = n2.n_nationkey
            AND ((n1.n_name = 'FRANCE' AND n2.n_name = 'GERMANY') OR (n1.n_name = 'GERMANY' AND n2.n_name = 'FRANCE'))
            AND l_shipdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31') AS shipping
    GROUP BY supp_nation, cust_nation, l_year ORDER BY supp_nation, cust_nation, l_year""",
    f"""SELECT o_year, sum(CASE WHEN nation = 'BRAZIL' THEN volume ELSE 0 END) / sum(volume) FROM (
        SELECT extract(year FROM o_orderdate) AS o_year, {_REVENUE} AS volume, n2.n_name AS nation
        FROM part, supplier, lineitem, orders, customer, nation n1, nation n2, region
        WHERE p_partkey = l_partkey AND s_suppkey = l_suppkey AND l_orderkey = o_orderkey AND o_custkey = c_custkey
            AND c_nationkey = n1.n_nationkey AND n1.n_regionkey = r_regionkey AND r_name = 'AMERICA'
            AND s_nationkey = n2.n_nationkey AND o_orderdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31'
            AND p_type = 'ECONOMY ANODIZED STEEL') AS all_nations
    GROUP BY o_year ORDER BY o_year""",
    f"""SELECT nation, o_year, sum(amount) FROM (
        SELECT n_name AS nation, extract(year FROM o_orderdate) AS o_year,
            {_REVENUE} - ps_supplycost * l_quantity AS amount
        FROM part, supplier, lineitem, partsupp, orders, nation
        WHERE s_suppkey = l_suppkey AND ps_suppkey = l_suppkey AND ps_partkey = l_partkey AND p_partkey = l_partkey
            AND o_orderkey = l_orderkey AND s_nationkey = n_nationkey AND p_name LIKE '%green%') AS profit
    GROUP BY nation, o_year ORDER BY nation, o_year DESC""",
    f"""SELECT c_custkey, c_name, sum({_REVENUE}) AS revenue, c_acctbal, n_name, c_address, c_phone, c_comment
    FROM customer, orders, lineitem, nation
    WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND o_orderdate >= DATE '1993-10-01'
        AND o_orderdate < DATE '1993-10-01' + INTERVAL 3 MONTH AND l_returnflag = 'R' AND c_nationkey = n_nationkey
    GROUP BY c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment ORDER BY revenue DESC LIMIT 20""",
    """SELECT ps_partkey, sum(ps_supplycost * ps_availqty) AS value FROM partsupp, supplier, nation
    WHERE ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_name = 'GERMANY'
    GROUP BY ps_partkey HAVING sum(ps_supplycost * ps_availqty) > (
        SELECT sum(ps_supplycost * ps_availqty) * 0.0001 FROM partsupp, supplier, nation
        WHERE ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_name = 'GERMANY')
    ORDER BY value DESC""",
    """SELECT l_shipmode,
        sum(CASE WHEN o_orderpriority = '1-URGENT' OR o_orderpriority = '2-HIGH' THEN 1 ELSE 0 END),
        sum(CASE WHEN o_orderpriority <> '1-URGENT' AND o_orderpriority <> '2-HIGH' THEN 1 ELSE 0 END)
    FROM orders, lineitem
    WHERE o_orderkey = l_orderkey AND l_shipmode IN ('MAIL', 'SHIP') AND l_commitdate < l_receiptdate
        AND l_shipdate < l_commitdate AND l_receiptdate >= DATE '1994-01-01'
        AND l_receiptdate < DATE '1994-01-01' + INTERVAL 1 YEAR
    GROUP BY l_shipmode ORDER BY l_shipmode""",
    """SELECT c_count, count(*) AS custdist FROM (
        SELECT c_custkey, count(o_orderkey) FROM customer
        LEFT OUTER JOIN orders ON c_custkey = o_custkey AND o_comment NOT LIKE '%special%requests%'
        GROUP BY c_custkey) AS c_orders (c_custkey, c_count)
    GROUP BY c_count ORDER BY custdist DESC, c_count DESC""",
    f"""SELECT 100.00 * sum(CASE WHEN p_type LIKE 'PROMO%' THEN {_REVENUE} ELSE 0 END) / sum({_REVENUE})
    FROM lineitem, part
    WHERE l_partkey = p_partkey AND l_shipdate >= DATE '1995-09-01'
        AND l_shipdate < DATE '1995-09-01' + INTERVAL 1 MONTH""",
    f"""WITH revenue (supplier_no, total_revenue) AS (
        SELECT l_suppkey, sum({_REVENUE}) FROM lineitem
        WHERE l_shipdate >= DATE '1996-01-01' AND l_shipdate < DATE '1996-01-01' + INTERVAL 3 MONTH GROUP BY l_suppkey)
    SELECT s_suppkey, s_name, s_address, s_phone, total_revenue FROM supplier, revenue
    WHERE s_suppkey = supplier_no AND total_revenue = (SELECT max(total_revenue) FROM revenue) ORDER BY s_suppkey""",
    """SELECT p_brand, p_type, p_size, count(DISTINCT ps_suppkey) AS supplier_cnt FROM partsupp, part
    WHERE p_partkey = ps_partkey AND p_brand <> 'Brand#45' AND p_type NOT LIKE 'MEDIUM POLISHED%'
        AND p_size IN (49, 14, 23, 45, 19, 3, 36, 9)
        AND ps_suppkey NOT IN (SELECT s_suppkey FROM supplier WHERE s_comment LIKE '%Customer%Complaints%')
    GROUP BY p_brand, p_type, p_size ORDER BY supplier_cnt DESC, p_brand, p_type, p_size""",
    """SELECT sum(l_extendedprice) / 7.0 FROM lineitem, part
    WHERE p_partkey = l_partkey AND p_brand = 'Brand#23' AND p_container = 'MED BOX'
        AND l_quantity < (SELECT 0.2 * avg(l_quantity) FROM lineitem WHERE l_partkey = p_partkey)""",
    """SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity) FROM customer, orders, lineitem
    WHERE o_orderkey IN (SELECT l_orderkey FROM lineitem GROUP BY l_orderkey HAVING sum(l_quantity) > 300)
        AND c_custkey = o_custkey AND o_orderkey = l_orderkey
    GROUP BY c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice
    ORDER BY o_totalprice DESC, o_orderdate LIMIT 100""",
    f"SELECT sum({_REVENUE}) FROM lineitem, part WHERE "
    + " OR ".join(
        f"""(p_partkey = l_partkey AND p_brand = '{brand}'
        AND p_container IN ({", ".join(f"'{size} {it}'" for it in containers.split())})
        AND l_quantity >= {quantity} AND l_quantity <= {quantity} + 10 AND p_size BETWEEN 1 AND {largest}
        AND l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON')"""
        for brand, size, containers, quantity, largest in [
            ("Brand#12", "SM", "CASE BOX PACK PKG", 1, 5),
            ("Brand#23", "MED", "BAG BOX PKG PACK", 10, 10),
            ("Brand#34", "LG", "CASE BOX PACK PKG", 20, 15),
        ]
    ),
    """SELECT s_name, s_address FROM supplier, nation
    WHERE s_suppkey IN (
        SELECT ps_suppkey FROM partsupp
        WHERE ps_partkey IN (SELECT p_partkey FROM part WHERE p_name LIKE 'forest%') AND ps_availqty > (
            SELECT 0.5 * sum(l_quantity) FROM lineitem
            WHERE l_partkey = ps_partkey AND l_suppkey = ps_suppkey AND l_shipdate >= DATE '1994-01-01'
                AND l_shipdate < DATE '1994-01-01' + INTERVAL 1 YEAR))
        AND s_nationkey = n_nationkey AND n_name = 'CANADA'
    ORDER BY s_name""",
    """SELECT s_name, count(*) AS numwait FROM supplier, lineitem l1, orders, nation
    WHERE s_suppkey = l1.l_suppkey AND o_orderkey = l1.l_orderkey AND o_orderstatus = 'F'
        AND l1.l_receiptdate > l1.l_commitdate
        AND EXISTS (SELECT * FROM lineitem l2 WHERE l2.l_orderkey = l1.l_orderkey AND l2.l_suppkey <> l1.l_suppkey)
        AND NOT EXISTS (
            SELECT * FROM lineitem l3
            WHERE l3.l_orderkey = l1.l_orderkey AND l3.l_suppkey <> l1.l_suppkey AND l3.l_receiptdate > l3.l_commitdate)
        AND s_nationkey = n_nationkey AND n_name = 'SAUDI ARABIA'
    GROUP BY s_name ORDER BY numwait DESC, s_name LIMIT 100""",
    """SELECT cntrycode, count(*), sum(c_acctbal) FROM (
        SELECT substring(c_phone FROM 1 FOR 2) AS cntrycode, c_acctbal FROM customer
        WHERE substring(c_phone FROM 1 FOR 2) IN ('13', '31', '23', '29', '30', '18', '17')
            AND c_acctbal > (
                SELECT avg(c_acctbal) FROM customer
                WHERE c_acctbal > 0.00
                    AND substring(c_phone FROM 1 FOR 2) IN ('13', '31', '23', '29', '30', '18', '17'))
            AND NOT EXISTS (SELECT * FROM orders WHERE o_custkey = c_custkey)) AS custsale
    GROUP BY cntrycode ORDER BY cntrycode""",
]
