//! The interface of each standard function, with its parameters in the order in which SAP lists them.

use crate::simulator::data::ET_DATA_TYPE;
use crate::simulator::registry::{Function, Output, ReadFunction, TypedFunction};
use crate::simulator::types::{self, TABLE_WIDTHS};
use crate::wire::abap::{Direction, Interface, Parameter, Type};

/// Each parameter is its class, its name and its type. The class is `I` (import), `E` (export), `C` (changing), `T`
/// (table) or `X` (exception), in lower case if the parameter is optional.
fn declaration(function: TypedFunction) -> &'static str {
    use TypedFunction::*;
    match function {
        CountRows => "T IT_TABLES EMTABROWS",
        CheckAuthority => "E EV_AUTHORIZED CHAR 1; I IV_FM CHAR 30; i IV_USER CHAR 12",
        ServerList => "t LIST MSXXLIST; X NO_SERVER_LIST",
        WorkProcessList => "i SRVNAME CHAR 40; T WPLIST WPINFO; X SEND_ERROR",
        Connection => "E ECHOTEXT CHAR 255; E RESPTEXT CHAR 255; I REQUTEXT CHAR 255",
        Changing => "C COUNTER INT4; E RESULT INT4; I START_VALUE INT4",
        Structure => "E ECHOSTRUCT RFCTEST; E RESPTEXT CHAR 255; I IMPORTSTRUCT RFCTEST; T RFCTABLE RFCTEST",
        DeepTable => "E EXPORT_TAB STFCCPLXT_T; E RESPTEXT CHAR 255; i IMPORT_TAB STFCCPLXT_T",
        Exception => "X EXAMPLE",
        Screen => "",
        RaiseError => "i MESSAGETYPE CHAR 1; i METHOD CHAR 2; X RAISE_EXCEPTION",
        UserDetail => {
            "E ADDRESS BAPIADDR3; E LASTMODIFIED BAPIMODDAT; E LOGONDATA BAPILOGOND; I USERNAME CHAR 12; \
             t ACTIVITYGROUPS BAPIAGR; t PROFILES BAPIPROF; T RETURN BAPIRET2"
        }
        ReadText => "T TEXT_LINES IBIPTEXTLN; t MESSAGES BAPIRET2",
        CreateOrder => {
            "E SALESDOCUMENT CHAR 10; I ORDER_HEADER_IN BAPISDHD1; i TESTRUN CHAR 1; t ORDER_ITEMS_IN BAPISDITM; \
             T ORDER_PARTNERS BAPIPARNR; t RETURN BAPIRET2"
        }
        OrderStatus => "E RETURN BAPIRETURN; I SALESDOCUMENT CHAR 10; T STATUSINFO BAPISDSTAT",
        Commit => "E RETURN BAPIRET2; i WAIT CHAR 1",
        Rollback => "E RETURN BAPIRET2",
    }
}

fn read_declaration(function: ReadFunction) -> String {
    let mut all =
        "i DELIMITER CHAR 1; i NO_DATA CHAR 1; I QUERY_TABLE CHAR 30; i ROWCOUNT INT4; i ROWSKIPS INT4; \
                   t FIELDS RFC_DB_FLD; t OPTIONS RFC_DB_OPT; X DATA_BUFFER_EXCEEDED; X FIELD_NOT_VALID; \
                   X NOT_AUTHORIZED; X OPTION_NOT_VALID; X TABLE_NOT_AVAILABLE; X TABLE_WITHOUT_DATA"
            .to_owned();
    if function.sorts {
        all += "; i GET_SORTED CHAR 1";
    }
    if function.et_data {
        all += &format!("; E ET_DATA {ET_DATA_TYPE}; i USE_ET_DATA_4_RETURN CHAR 1");
    }
    match function.output {
        Output::Data(width) => format!("{all}; t DATA TAB{width}"),
        Output::SmallestThatFits => {
            all + "; E OUT_TABLE CHAR 30" + &TABLE_WIDTHS.map(|it| format!("; t TBLOUT{it} TAB{it}")).concat()
        }
    }
}

pub fn interface(name: &str, function: &Function) -> Interface {
    let declared = match function {
        Function::Custom(function) => return function.interface.clone(),
        Function::Ping | Function::ResetContext => "",
        Function::PingAndWait => "i SECONDS INT4",
        Function::Interface => {
            "E REMOTE_BASXML_SUPPORTED CHAR 1; E REMOTE_CALL CHAR 1; E UPDATE_TASK CHAR 1; I FUNCNAME CHAR 30; \
             i LANGUAGE CHAR 1; i NONE_UNICODE_LENGTH CHAR 1; T PARAMS RFC_FUNINT; X FU_NOT_FOUND"
        }
        Function::FieldInfo => {
            "E DDOBJTYPE CHAR 8; E DFIES_WA DFIES; E X030L_WA X030L; i ALL_TYPES CHAR 1; i FIELDNAME CHAR 30; \
             i LANGU CHAR 1; I TABNAME CHAR 30; i UCLEN RAW 1; t DFIES_TAB DFIES; X NOT_FOUND"
        }
        Function::Metadata => {
            "i DEEP CHAR 1; i LANGUAGE CHAR 1; T DATATYPESCONT RFC_METADATA_DDIC; T FUNCTIONNAMES RFCFUNCTIONNAME; \
             t FUNC_ERRORS RFC_FUNC_ERROR; T INDIRECTTYPES RFC_METADATA_DDIC_INDIRECT; T PARAMETERS RFC_METADATA_PARAMS"
        }
        Function::Read(function) => &read_declaration(*function),
        Function::Typed(function) => declaration(*function),
    };
    let mut interface = Interface { name: name.to_owned(), ..Interface::default() };
    for (class, rest) in declared.split("; ").filter_map(|it| it.split_once(' ')) {
        let (Some(direction), Some((name, type_))) =
            (Direction::of_class(&class.to_uppercase()), rest.split_once(' '))
        else {
            interface.exceptions.push(rest.to_owned());
            continue;
        };
        let valid = "the standard interfaces are valid";
        let type_ = types::parse(name, type_).expect(valid);
        let type_ = if direction == Direction::Tables { Type::table("", type_).expect(valid) } else { type_ };
        interface.parameters.push(Parameter {
            optional: class != direction.class(),
            ..Parameter::new(name, direction, type_)
        });
    }
    interface.parameters.sort_by(|a, b| (a.direction.class(), &a.name).cmp(&(b.direction.class(), &b.name)));
    interface
}
